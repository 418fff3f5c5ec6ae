// also: compile-gc
import static support.Out.attempt;
import static support.Out.show;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lambdas, each kind of method reference, and streams built from them. */
public class Lambdas {
    interface Marker {}

    interface Greeter {
        String name();

        default Supplier<String> greeting() {
            return () -> "hello ".concat(name());
        }
    }

    static class Parent {
        String who() { return "parent"; }
    }

    static class Child extends Parent {
        @Override
        String who() { return "child"; }

        List<Supplier<String>> both() { return List.of(this::who, super::who); }
    }

    static Runnable stateless() {
        return () -> {};
    }

    static Supplier<Object> capture(byte b, long l, double d, String s, int[] array) {
        return () -> List.of(b, l, d, s, array[0]++);
    }

    @SuppressWarnings({"rawtypes", "unchecked"})
    static Object polluted() {
        Function<String, Integer> length = String::length;
        return ((Function) length).apply(1);
    }

    public static void main(String[] args) {
        Supplier<Object> captured = capture((byte) -1, 1L << 50, 0.5, "s", new int[1]);
        show("captures", captured.get(), captured.get());
        show("identity", stateless() == stateless(), captured.getClass().isHidden(), captured.getClass().getNestHost());
        Greeter greeter = () -> "world";
        show("this and super", greeter.greeting().get(), new Child().both().stream().map(Supplier::get).toList());

        Supplier<List<String>> constructor = ArrayList::new;
        IntFunction<long[]> array = long[]::new;
        BiFunction<String, Integer, Character> unbound = String::charAt;
        ToLongFunction<Integer> converting = Math::abs;
        show("references", constructor.get(), array.apply(2), unbound.apply("abc", 1), converting.applyAsLong(-4));
        Runnable marked = (Runnable & Marker & Serializable) () -> {};
        show("markers", marked instanceof Marker, marked instanceof Serializable);
        attempt("erased argument", Lambdas::polluted);

        IntUnaryOperator chain = IntUnaryOperator.identity();
        for (int i = 1; i <= 10; i++) {
            int step = i;
            chain = chain.andThen(x -> x * 3 + step);
        }
        show("composed", IntStream.range(0, 2000).map(chain).filter(x -> x % 3 != 0).asLongStream().sum());
        show("grouped", Stream.of("pear fig", "plum apple kiwi", "fig").flatMap(line -> Stream.of(line.split(" ")))
                .distinct().sorted(Comparator.reverseOrder())
                .collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.joining("+"))));
        show("parallel",
                IntStream.range(0, 2000).parallel().mapToObj(Integer::toString).mapToInt(String::length).sum());
    }
}
