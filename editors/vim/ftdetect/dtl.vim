autocmd BufRead,BufNewFile *.dtl,*.dtli set filetype=dtl
