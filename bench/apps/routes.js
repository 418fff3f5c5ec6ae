// Rhino compiles this file to classes: objects, closures, arrays, regular expressions and JSON.
function Heap(before) {
  this.items = [];
  this.before = before;
}

Heap.prototype.push = function (item) {
  var items = this.items, at = items.length;
  while (at > 0 && this.before(item, items[(at - 1) >> 1])) {
    items[at] = items[(at - 1) >> 1];
    at = (at - 1) >> 1;
  }
  items[at] = item;
};

Heap.prototype.pop = function () {
  var items = this.items, top = items[0], last = items.pop(), at = 0;
  for (var child = 1; child < items.length; child = 2 * at + 1) {
    if (child + 1 < items.length && this.before(items[child + 1], items[child])) child++;
    if (!this.before(items[child], last)) break;
    items[at] = items[child];
    at = child;
  }
  if (items.length > 0) items[at] = last;
  return top;
};

function distances(towns, start) {
  var known = {}, frontier = new Heap(function (a, b) { return a.distance < b.distance; });
  frontier.push({ name: start, distance: 0 });
  while (frontier.items.length > 0) {
    var here = frontier.pop();
    if (here.name in known) continue;
    known[here.name] = here.distance;
    towns[here.name].forEach(function (road) {
      frontier.push({ name: road.to, distance: here.distance + road.length });
    });
  }
  return known;
}

var TOWNS = 2000 * (arguments[0] || 1), towns = {}, total = 0;
for (var i = 0; i < TOWNS; i++) {
  towns['town' + i] = [1, 7, 31, 211].map(function (step) {
    return { to: 'town' + (i * step + 1) % TOWNS, length: 1 + (i * step) % 89 };
  });
}
for (var round = 0; round < 45; round++) {
  var report = JSON.stringify(distances(towns, 'town' + round));
  var parsed = JSON.parse(report.replace(/town(\d+)/g, 't$1'));
  total += Object.keys(parsed).sort().reduce(function (sum, name, place) { return sum + parsed[name] * place; }, 0);
}
print(total);
