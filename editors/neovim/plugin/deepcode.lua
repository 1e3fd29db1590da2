-- All that runs at start-up. The rest loads, and the server starts, at the first command.
if vim.g.loaded_deepcode then
  return
end
vim.g.loaded_deepcode = true

vim.api.nvim_create_user_command('Deepcode', function(input)
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.notify('deepcode needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  end
  require('deepcode.command').run(input)
end, {
  desc = 'Ask the coding agent, and review its edits',
  nargs = '*',
  range = true,
  complete = function(word, line, column)
    return require('deepcode.command').complete(word, line:sub(1, column))
  end,
})

local function plug(mode, name, keys)
  vim.api.nvim_set_keymap(mode, '<Plug>(deepcode-' .. name .. ')', keys, { noremap = true, silent = true })
end
for name in ('chat ask answer cancel next previous accept reject hunks diff dictate work'):gmatch('%S+') do
  plug('n', name, '<Cmd>Deepcode ' .. name .. '<CR>')
end
for name in ('ask accept reject'):gmatch('%S+') do
  plug('x', name, ':Deepcode ' .. name .. '<CR>')
end
