--- A window over the others, for text that is too long for the chat.
local ui = require('deepcode.ui')

local M = {}

local SHARE = 0.8
--- Sub-agents and background commands go on while they are read.
local REFRESH_MS = 1000

--- Opens and enters it. Its buffer goes when it closes.
---@param title string
---@param hint string
---@param lines string[]
---@return integer buffer
function M.open(title, hint, lines)
  local buffer = vim.api.nvim_create_buf(false, true)
  -- Undo must not go back to the empty buffer.
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].undolevels = vim.go.undolevels
  local width, height = math.ceil(vim.o.columns * SHARE), math.ceil(vim.o.lines * SHARE)
  vim.api.nvim_open_win(buffer, true, {
    relative = 'editor',
    width = width,
    height = height,
    row = math.max((vim.o.lines - height) / 2 - 2, 0),
    col = (vim.o.columns - width) / 2 - 1,
    style = 'minimal',
    border = 'rounded',
    title = (' %s '):format(vim.fn.strcharpart(vim.fn.strtrans(title), 0, width - 2)),
    footer = (' %s '):format(hint),
    footer_pos = 'right',
  })
  for option, value in pairs({ wrap = true, linebreak = true, conceallevel = 0, foldenable = false }) do
    vim.wo[0][0][option] = value
  end
  vim.bo[buffer].bufhidden, vim.bo[buffer].syntax = 'wipe', 'deepcode-chat'
  return buffer
end

--- Shows a text, and keeps it current until `q`. A cursor on its last line stays there.
---@param title string
---@param load fun(show: fun(text: string))
---@param place? 'end' Where to begin, if not at the top.
function M.read(title, load, place)
  ---@type integer?, string?
  local buffer, shown
  local function show(text)
    if not buffer then
      buffer = M.open(title, 'q closes', {})
      vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true, desc = 'Close' })
    elseif not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    if text ~= shown then
      local window = vim.fn.bufwinid(buffer)
      local follows = window ~= -1 and vim.fn.line('.', window) == vim.fn.line('$', window)
      vim.bo[buffer].undolevels, vim.bo[buffer].modifiable = -1, true
      vim.api.nvim_buf_set_lines(buffer, 0, -1, false, ui.lines(text))
      vim.bo[buffer].modifiable = false
      if follows and (shown or place == 'end') then
        vim.api.nvim_win_set_cursor(window, { vim.fn.line('$', window), 0 })
      end
      shown = text
    end
    vim.defer_fn(function()
      if vim.api.nvim_buf_is_loaded(buffer) then
        load(show)
      end
    end, REFRESH_MS)
  end
  load(show)
end

return M
