// A tokeniser and a recursive-descent evaluator: strings, switches, exceptions and recursion.
function tokens(text) {
  var found = [];
  for (var at = 0; at < text.length; ) {
    var end = at;
    while (end < text.length && '0123456789'.indexOf(text.charAt(end)) >= 0) end++;
    found.push(end > at ? parseInt(text.substring(at, end), 10) : text.charAt(at));
    at = Math.max(end, at + 1);
  }
  return found.reverse();
}

function evaluate(rest) {
  var token = rest.pop();
  if (token !== '(') return token;
  var left = evaluate(rest), operator = rest.pop(), right = evaluate(rest);
  rest.pop();
  switch (operator) {
    case '+': return (left + right) % 10007;
    case '*': return left * right % 10007;
    default:
      if (right === 0) throw new RangeError('division by zero');
      return Math.floor(left / right);
  }
}

var seed = 7;
function expression(depth) {
  seed = seed * 16807 % 2147483647;
  var operator = '++*+/'[seed % 5];
  return depth ? ['(', expression(depth - 1), operator, expression(depth - 1), ')'].join('') : String(seed % 300);
}

var total = 0, failures = 0;
for (var i = 0; i < 9000; i++) {
  try {
    total += evaluate(tokens(expression(5)));
  } catch (error) {
    failures++;
  }
}
print(total, failures);
