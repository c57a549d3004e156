autocmd BufRead,BufNewFile *.dtl set filetype=dtl
