/** The five ways to call a method, and how each finds its target. Prints 12, then 9. */
public class Shapes {
    interface Named {
        String name();
    }

    static class Shape implements Named {
        int area() {
            return 0;
        }

        @Override
        public String name() {
            return "shape";
        }
    }

    static class Square extends Shape {
        int side = 3;

        @Override
        int area() {
            return side * side;
        }
    }

    static int twice(int n) {
        return n * 2;
    }

    public static void main(String[] args) {
        int six = twice(3); // invokestatic
        Shape shape = new Square(); // invokespecial
        int area = shape.area(); // invokevirtual
        Named named = shape;
        String name = named.name(); // invokeinterface
        Runnable print = // invokedynamic
            () -> System.out.println(six + name.length() + 1);
        print.run();
        System.out.println(area);
    }
}
