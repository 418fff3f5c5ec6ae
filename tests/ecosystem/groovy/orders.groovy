import groovy.transform.*

trait Priced {
    abstract BigDecimal getPrice()
    BigDecimal withTax() { price * 1.2 }
}

@Canonical @Sortable
class Order implements Priced {
    String item
    BigDecimal price
}

class Anything {
    def methodMissing(String name, arguments) { "$name${arguments.toList()}" }
}

@Memoized
BigInteger fibonacci(int n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }

String.metaClass.shout = { -> delegate.toUpperCase() + '!' }
def orders = (1..20_000).collect { new Order(['tea', 'jam', 'rye'][it % 3], it / 8) }
println orders.groupBy { it.item.shout() }.collectEntries { item, all -> [item, all*.withTax().sum()] }
println([orders.max(), fibonacci(90), new Anything().goes(1, 'two'), Eval.me('(1..4).permutations().size()')])
try {
    assert orders[0].item == 'tea'
} catch (AssertionError e) {
    println e.message
}
