" Editing DTL test tables: `gq` runs the formatter.
if exists("b:did_ftplugin")
  finish
endif
let b:did_ftplugin = 1

setlocal commentstring=//\ %s expandtab shiftwidth=2 formatprg=dtl\ fmt\ -
let b:undo_ftplugin = "setlocal commentstring< expandtab< shiftwidth< formatprg<"
