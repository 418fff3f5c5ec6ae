enum Term[T]:
  case Number(value: Int) extends Term[Int]
  case Less(left: Term[Int], right: Term[Int]) extends Term[Boolean]
  case Choice[A](test: Term[Boolean], yes: Term[A], no: Term[A]) extends Term[A]

import Term.*

extension [T](term: Term[T])
  def result: T = term match
    case Number(value) => value
    case Less(left, right) => left.result < right.result
    case Choice(test, yes, no) => if test.result then yes.result else no.result

inline def power(base: Int, inline exponent: Int): Int =
  inline if exponent == 0 then 1 else base * power(base, exponent - 1)

@main def terms(): Unit =
  given Ordering[Term[Int]] = Ordering.by(_.result)
  val all: Seq[Term[Int]] = for a <- 1 to 3; b <- 2 to 3 yield Choice(Less(Number(a), Number(b)), Number(-a), Number(b))
  println(all.sorted.map(term => power(term.result, 5)))
