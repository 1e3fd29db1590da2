" The Markdown that models write. Neovim's own syntax and Tree-sitter both hold up typing while a
" long answer streams, and plugins for the file type `markdown` may fetch the images that it links to.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'deepcode-chat'

syntax match deepcodeHeading /^#\{1,6} .*/
syntax match deepcodeBullet /^\s*\%([-*+]\|\d\+\.\) /
syntax match deepcodeStrong /\*\*[^*]\+\*\*/ contains=deepcodeCode
syntax match deepcodeCode /`[^`]\+`/
syntax region deepcodeBlock matchgroup=DeepcodeHint start=/^\s*```[^`]*$/ end=/^\s*```\s*$/
syntax region deepcodeDiff start=/^@@ -\d/ end=/^[^-+ @\\]/me=s-1 contains=deepcodeDiffAdded,deepcodeDiffRemoved
syntax match deepcodeDiffAdded /^+.*/ contained
syntax match deepcodeDiffRemoved /^-.*/ contained

" Only a fence that names a language is sure to open a block. A new prompt is sure to be outside one.
syntax sync match deepcodeInside grouphere deepcodeBlock /^\s*```\w/
syntax sync match deepcodeOutside grouphere NONE /^> /
syntax sync maxlines=200

highlight default link deepcodeHeading @markup.heading
highlight default link deepcodeBullet @markup.list
highlight default link deepcodeStrong @markup.strong
highlight default link deepcodeCode @markup.raw
highlight default link deepcodeDiffAdded Added
highlight default link deepcodeDiffRemoved Removed
highlight default link deepcodeBlock @markup.raw.block
