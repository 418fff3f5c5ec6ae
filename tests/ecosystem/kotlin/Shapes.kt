sealed interface Shape
data class Square(val side: Int) : Shape
data class Strip(val parts: List<Shape>) : Shape

val Shape.area: Int
    get() = when (this) {
        is Square -> side * side
        is Strip -> parts.sumOf { it.area }
    }

inline fun <reified T> Sequence<*>.firstOf(count: Int) = filterIsInstance<T>().take(count).toList()

fun main() {
    val shapes = sequence {
        for (side in 1..Int.MAX_VALUE) {
            yield(Square(side))
            yield(Strip(List(side) { Square(it) }))
        }
    }
    val strips by lazy { shapes.firstOf<Strip>(3) }
    println(strips.associateWith { it.area })
}
