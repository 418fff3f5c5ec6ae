-- LuaJ interprets this file: tables, metatables, closures and the string library.
local seed = 1
local function random(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound + 1
end

local Chain = {}
Chain.__index = Chain

function Chain.new()
  return setmetatable({ followers = {} }, Chain)
end

function Chain:learn(text)
  local previous = ""
  for word in text:gmatch("%a+") do
    local list = self.followers[previous] or {}
    self.followers[previous] = list
    list[#list + 1] = word
    previous = word
  end
end

function Chain:speak(count)
  local words, word = {}, ""
  for i = 1, count do
    local list = self.followers[word] or self.followers[""]
    word = list[random(#list)]
    words[i] = word
  end
  return words
end

local words = {}
for i = 1, 10000 * (arg[1] or 1) do
  words[i] = string.char(96 + random(26), 96 + random(26)) .. string.rep("o", random(3))
end

local total = 0
for _ = 1, 40 do
  local chain = Chain.new()
  chain:learn(table.concat(words, " "))
  words = chain:speak(#words)
  local sorted = {}
  for i = 1, 2000 do
    sorted[i] = words[i]:upper():reverse()
  end
  table.sort(sorted, function(a, b) return a > b end)
  for place, word in ipairs(sorted) do
    total = (total * 31 + place * word:byte(#word)) % 1000003
  end
end
print(total)
