// counters: compile/deoptimizations
import static support.Out.attempt;
import static support.Out.show;

import support.Hot;
import support.Out;

/** Call sites and type checks that meet new classes after they have been compiled. */
public class JitReceivers {
    interface Shape {
        int area();

        default int sides() { return 4; }
    }

    static class Square implements Shape {
        @Override public int area() { return 4; }
    }

    static class Cube extends Square {
        @Override public int area() { return 6 * super.area(); }
    }

    static class Triangle implements Shape {
        @Override public int area() { return 3; }
        @Override public int sides() { return 3; }
    }

    static class Plain extends Square {}

    /** Deeper than any fixed-size display of superclasses. */
    static class D1 extends Square {}
    static class D2 extends D1 {}
    static class D3 extends D2 {}
    static class D4 extends D3 {}
    static class D5 extends D4 {}
    static class D6 extends D5 {}
    static class D7 extends D6 {}
    static class D8 extends D7 {}
    static class D9 extends D8 implements Cloneable {}

    static long measure(long before, Shape shape) {
        return before * 3 + shape.area() * 10L + shape.sides();
    }

    static int classify(Object o) {
        return (o instanceof Square ? 1 : 0) | (o instanceof Shape ? 2 : 0) | (o instanceof D8 ? 4 : 0)
                | (o instanceof Cloneable ? 8 : 0) | (o instanceof Shape[] ? 16 : 0) | (o instanceof Object[] ? 32 : 0)
                | (o != null && o.getClass() == Square.class ? 64 : 0) | (Shape.class.isInstance(o) ? 128 : 0);
    }

    static int cast(Object o) {
        return ((Square) o).area();
    }

    static int store(Object[] array, Object value) {
        array[0] = value;
        return array.length;
    }

    public static void main(String[] args) {
        Shape[] shapes = {new Square(), new Triangle(), new Cube(), new Plain(), () -> 9, new D9()};
        for (int kinds : new int[] {1, 2, 3, 6}) {
            Hot.run("receivers", i -> measure(i, shapes[i % kinds]));
        }
        attempt("null receiver", () -> measure(0, null));

        Hot.run("type tests", i -> classify(shapes[0]));
        Object[] others = {null, shapes[1], shapes[5], new D7(), "text", shapes, new Cube[0], new int[0], new int[0][]};
        for (Object other : others) {
            show("classify", classify(other));
        }
        Hot.run("mixed type tests", i -> classify(others[i % others.length]));

        Hot.run("casts", i -> cast(shapes[0]));
        attempt("cast of a subclass", () -> cast(shapes[2]));
        Out.explains("cast of a stranger", () -> cast(shapes[1]));

        Object[] objects = new Object[1];
        Hot.run("stores", i -> store(objects, shapes[0]));
        attempt("store that fits", () -> store(new Shape[1], shapes[0]));
        attempt("store that does not", () -> store(new Cube[1], shapes[0]));
    }
}
