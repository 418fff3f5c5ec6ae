import static support.Out.fails;
import static support.Out.show;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Records, whose object methods are call sites, and sealed hierarchies. */
public class Records {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Unit { String value(); }

    sealed interface Shape permits Circle, Box, Empty {}

    record Circle(@Unit("m") double radius) implements Shape {
        Circle {
            if (radius < 0) {
                throw new IllegalArgumentException();
            }
        }
    }

    record Box<T>(List<T> items, long id, boolean open, char mark) implements Shape {}

    record Empty() implements Shape {}

    public static void main(String[] args) throws Exception {
        Shape[] shapes = {new Circle(Double.NaN), new Box<>(List.of("a"), -1L << 35, true, 'x'), new Empty()};
        for (Shape shape : shapes) {
            show("record", shape, shape.hashCode(), shape.equals(shapes[0]), shape.getClass().isRecord());
            for (RecordComponent part : shape.getClass().getRecordComponents()) {
                show("  component", part, part.getGenericType(), part.getAnnotations(),
                        part.getAccessor().invoke(shape));
            }
        }
        show("equality", new Circle(0.0).equals(new Circle(-0.0)), shapes[0].equals(new Circle(Double.NaN)));
        show("sealed", Shape.class.isSealed(), Shape.class.getPermittedSubclasses(),
                Circle.class.getPermittedSubclasses());
        show("not a record", Shape.class.getRecordComponents(), Record.class.isRecord());
        fails("compact constructor", () -> new Circle(-1));
        Field radius = Circle.class.getDeclaredField("radius");
        radius.setAccessible(true);
        fails("truly final", () -> radius.set(shapes[0], 1.0));

        Set<Shape> distinct = new HashSet<>();
        for (int i = 0; i < 3000; i++) {
            distinct.add(i % 2 == 0 ? new Circle(i % 50) : new Box<>(null, i % 70, false, ' '));
        }
        show("as keys", distinct.size());
    }
}
