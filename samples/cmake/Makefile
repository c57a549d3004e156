# The three commands of a CMake project, for those who type `make test`.
.PHONY: test clean

test:
	cmake -S . -B build
	cmake --build build
	ctest --test-dir build --output-on-failure

clean:
	rm -rf build
