" Syntax highlighting for DTL test tables.
if exists("b:current_syntax")
  finish
endif

" Keywords are matches, so that a member or a section of the same name, defined below, wins.
syntax match dtlKeyword /\<\%(given\|then\|times\|do\|only\|as\|exits\|aborts\|stops\|because\|allow\)\>/
syntax match dtlKeyword /^\s*\%(scenario\|machine\|property\|interaction\|let\|always\|assume\|ensure\|exclude\|invariant\|var\|event\|state\|region\|refused\|with\|accepted\|clock\|depth\|entry\|exit\|alt\|opt\|loop\|par\|neg\)\>\%(\s*\%(,\|->\|\.\|=[^>]\)\)\@!/
" The words inside a model's lines are common names in C, so they count only before an operand.
syntax match dtlKeyword /\<\%(of\|on\|if\|in\|when\|after\|within\|every\|emit\|deep\|history\|sends\|else\|and\|implies\|next\|eventually\|always\|until\|release\)\ze\s\+[[:alnum:]_(!{]/
syntax match dtlDirective /^\s*\%(unit\|use\|compiler\|runner\|region\|check\|criterion\|type\|cflags\|include\|link\|real\|map\|setup\|handlers\|after\)\ze\s\+["[:alnum:]_]/
syntax match dtlMember /\%(\.\|->\)\h\w*/
syntax match dtlSection /^\s*\h\w*\ze\s*:/
syntax keyword dtlConstant true false NULL _
syntax keyword dtlType struct union enum const void char short int long float double signed unsigned
syntax match dtlNumber /\%(\<\|\.\)\d\%([eEpP][+-]\|\.\x\|\w\)*/
syntax match dtlBuiltin /\$\h\w*/
syntax match dtlTag /@\k\%(\k\|[.-]\)*/
syntax match dtlPending /?/
syntax match dtlOperator /=>\|+\/-/
syntax match dtlEscape /\\\%(x\x\+\|\o\{1,3}\|.\)/ contained
syntax region dtlString start=/"/ end=/"\|$/ contains=dtlEscape
syntax match dtlCharacter /'\%(\\.\|[^'\\]\)\+'/
syntax match dtlVerbatim /`[^`]*`/
syntax match dtlComment /\/\/.*/ contains=@Spell
syntax region dtlComment start=/\/\*/ end=/\*\// contains=@Spell
syntax sync ccomment dtlComment

highlight default link dtlKeyword Keyword
highlight default link dtlDirective PreProc
highlight default link dtlSection Function
highlight default link dtlConstant Constant
highlight default link dtlType Type
highlight default link dtlNumber Number
highlight default link dtlBuiltin Special
highlight default link dtlTag Label
highlight default link dtlPending Todo
highlight default link dtlOperator Operator
highlight default link dtlEscape SpecialChar
highlight default link dtlString String
highlight default link dtlCharacter Character
highlight default link dtlVerbatim PreProc
highlight default link dtlComment Comment

let b:current_syntax = "dtl"
