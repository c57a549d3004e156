//! What a name says about the job of a function, a member or a parameter. These are customs of C programmers, so they
//! only choose among tests that are all true.

use super::AllocatorKind;

/// The words of an identifier in lower case: `cXML_GetArraySize` has `c`, `xml`, `get`, `array` and `size`.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, letters) = (vec![String::new()], name.as_bytes());
    for (position, &letter) in letters.iter().enumerate() {
        let follows = |is_it: fn(&u8) -> bool| position > 0 && is_it(&letters[position - 1]);
        let ends_capitals =
            follows(u8::is_ascii_uppercase) && letters.get(position + 1).is_some_and(u8::is_ascii_lowercase);
        if !letter.is_ascii_alphabetic()
            || letter.is_ascii_uppercase() && (follows(u8::is_ascii_lowercase) || ends_capitals)
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_ascii_alphabetic()) {
            word.push(letter.to_ascii_lowercase().into());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn has_any(name: &str, wanted: &str) -> bool {
    words(name).iter().any(|word| wanted.split_ascii_whitespace().any(|own| own == word))
}

/// It sets up an object that the caller provides.
pub fn initialises(name: &str) -> bool {
    has_any(name, "init initialize initialise setup create construct open new")
}

/// It tells something about its arguments.
pub fn asks(name: &str) -> bool {
    has_any(name, "is has")
        || has_any(name, "get at peek top front back find lookup contains size count length len value") && !acts(name)
}

/// It is called for what it does, whatever it returns.
pub fn acts(name: &str) -> bool {
    const VERBS: &str = "add append apply begin clear close commit configure copy delete destroy disable dispatch dump
        emit enable end erase exec execute fini finish flush free handle insert lock log notify off on post print process
        publish push put release remove report reset run save send set show start stop store submit toggle transfer
        transmit unlock update wait write";
    has_any(name, VERBS) || initialises(name)
}

/// It gives up an object, or a part of one.
pub fn releases(name: &str) -> bool {
    has_any(name, "free delete del destroy close release clear reset fini deinit cleanup dispose remove erase pop")
}

/// It takes the next item out of a container.
pub fn takes_out(name: &str) -> bool {
    has_any(name, "pop take dequeue shift next get read receive poll")
}

/// It says how much room there is, which may change with no harm to any caller.
pub fn is_capacity(name: &str) -> bool {
    let is_size_of_storage = has_any(name, "size") && has_any(name, "buffer buf block blk chunk");
    has_any(name, "cap capacity alloc alloced allocated reserved room") || is_size_of_storage
}

/// It says how many elements an array has.
pub fn is_length(name: &str) -> bool {
    let is_joined = |word: &String| ["len", "size", "length", "cnt"].iter().any(|end| word.ends_with(end));
    has_any(name, "n nb sz count num bytes nbytes cap capacity") || words(name).iter().any(is_joined)
}

/// It is room for the function to work in.
pub fn is_scratch(name: &str) -> bool {
    has_any(name, "temp tmp scratch work workspace")
}

/// What the function is, if its name is that of an allocator.
pub fn allocator(name: &str) -> Option<AllocatorKind> {
    let name = name.to_ascii_lowercase();
    let kinds = [
        ("realloc", AllocatorKind::Realloc),
        ("calloc", AllocatorKind::Calloc),
        ("zalloc", AllocatorKind::Calloc),
        ("alloc", AllocatorKind::Malloc),
    ];
    kinds.into_iter().find(|(word, _)| name.contains(word)).map(|(_, kind)| kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_cut_into_words_in_every_style() {
        assert_eq!(words("cXML_GetArraySize"), ["c", "xml", "get", "array", "size"]);
        assert_eq!(words("HAL_UARTInit2"), ["hal", "uart", "init"]);
        assert_eq!(words("__ring_pop"), ["ring", "pop"]);
    }
}
