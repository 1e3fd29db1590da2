--- The plugin as a plugin manager gets it: cloned from a git address into a clean home folder.
local Scene = require('scene')
local T = {}

--- A repository of the files as they are now, committed or not.
local PUBLISH = [[
mkdir -p "$1/editors" && cp -R plugin "$1" && cp -R editors/neovim "$1/editors" && cd "$1"
git init -q && git add . && git -c user.name=Tests -c user.email=tests@example.com commit -qm All
]]

local CLONE = [[
local folder = vim.fn.stdpath('data') .. '/site/pack/mine/start/deepcode'
vim.system({ 'git', 'clone', %q, folder }):wait()
vim.cmd.packadd('deepcode')
]]

function T.a_clone_runs_the_main_job()
  local origin = vim.fn.tempname()
  local published = vim.system({ 'sh', '-ec', PUBLISH, 'sh', origin }, { cwd = Scene.REPOSITORY }):wait()
  assert(published.code == 0, published.stderr)
  local install = vim.pack and 'vim.pack.add({ %q }, { confirm = false })\n' or CLONE
  local scene = Scene.new({
    install = install:format('file://' .. origin),
    files = { ['a.txt'] = 'one\ntwo\n' },
    replies = { Scene.edit('a.txt', 'two', 'three'), { text = 'Counted on.' } },
  }):start('a.txt')

  scene:command('Deepcode ask Count on'):see('Counted on.', '1 hunk to review')
  Scene.equal(scene:read('a.txt'), 'one\ntwo\n')
  scene:command('Deepcode accept all'):see_file('a.txt', 'one\nthree\n')
end

return T
