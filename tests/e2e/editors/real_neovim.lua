-- Plays the user in stock Neovim. The first argument is the deepcode binary.

---@param what string
---@param has_happened fun(): boolean
local function wait_for(what, has_happened)
  assert(vim.wait(50000, has_happened, 10), 'gave up waiting for ' .. what)
end

---@param count integer
---@return vim.Diagnostic[]
local function wait_for_hints(count)
  wait_for(count .. ' hints', function()
    return #vim.diagnostic.get(0) == count
  end)
  return vim.diagnostic.get(0)
end

---@param hint vim.Diagnostic
---@param title string
local function run_code_action(hint, title)
  vim.api.nvim_win_set_cursor(0, { hint.lnum + 1, hint.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

vim.lsp.config('deepcode', { cmd = { arg[1], 'lsp' }, root_dir = vim.fn.getcwd() })
vim.lsp.enable('deepcode')
vim.cmd.edit('greet.py')
wait_for('the server', function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)
vim.fn.append(0, '# Not saved yet.')

local client = vim.lsp.get_clients({ bufnr = 0 })[1]
client:exec_cmd({ title = 'Ask', command = 'deepcode.ask', arguments = { 'Fix the wording.' } })
local hints = wait_for_hints(2)
assert(hints[1].lnum == 2 and hints[2].lnum == 6, vim.inspect(hints))
assert(vim.fn.search('Hello', 'nw') == 0, 'the buffer changed before anything was accepted')

run_code_action(hints[1], 'Accept this change')
run_code_action(wait_for_hints(1)[1], 'Reject this change')
wait_for_hints(0)

vim.cmd.write()
io.stdout:write('reached the end\n')
