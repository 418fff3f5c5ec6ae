require 'digest'
require 'json'

Point = Struct.new(:x, :y) { define_method(:+) { |other| Point.new(x + other.x, y + other.y) } }
primes = (2..).lazy.select { |n| (2..Integer.sqrt(n)).none? { |d| (n % d).zero? } }
counter = Fiber.new { 3.times { |i| Fiber.yield i * i } }
sums = 4.times.map { |i| Thread.new { (1..50_000).sum(Point.new(0, 0)) { |n| Point.new(n, i) } } }
text = JSON.generate(primes: primes.first(500).last(3), squares: 3.times.map { counter.resume },
                     sums: sums.map { |thread| thread.value.to_a }, big: 7**77)
File.write('out.json', text)
puts text, Digest::SHA256.file('out.json'), File.stat('out.json').size, text.scan(/"(\w+)":/).flatten.inspect
puts java.util.TreeSet.new(%w[pear fig]).first
