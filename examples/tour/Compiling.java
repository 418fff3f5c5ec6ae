/** A hot method is compiled on an assumption, and a new class breaks it. Prints 9, then 3. */
public class Compiling {
    static class Shape {
        int side = 3;

        int area() {
            return side * side;
        }
    }

    static class Triangle extends Shape {
        @Override
        int area() {
            return side;
        }
    }

    static int measure(Shape shape, boolean report) {
        int area = shape.area(); // inlined, for as long as no class overrides it
        show(area, report);
        return area;
    }

    static void show(int area, boolean report) {
        if (report) {
            System.out.println(area); // the caller's frame is compiled
        }
    }

    public static void main(String[] args) {
        Shape square = new Shape();
        for (int i = 0; i < 1_000_000; i++) {
            measure(square, false);
        }
        measure(square, true);
        try {
            measure(null, false); // never seen before, so the interpreter takes over
        } catch (NullPointerException expected) {
            // The compiled code is still good for every other call.
        }
        Shape triangle = new Triangle(); // the compiled code is discarded
        measure(triangle, true);
    }
}
