// also: compile-gc
import static java.lang.invoke.MethodType.methodType;
import static support.Out.attempt;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import support.Hot;

/** Virtual and interface calls through method handles that are not constants. */
public class JitVaryingHandles {
    interface Shape {
        default int sides() { return 0; }
    }

    static class Base implements Shape {
        int size() { return 1; }
    }

    static class Square extends Base {
        @Override public int sides() { return 4; }
        @Override int size() { return 2; }
    }

    static class Broken extends Base {
        @Override public int sides() { throw new IllegalStateException(); }
    }

    static int call(MethodHandle handle, Object receiver) {
        try {
            return (int) handle.bindTo(receiver).invokeExact();
        } catch (Throwable thrown) {
            return thrown.getClass().getName().hashCode();
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        MethodHandle[] handles = {
            MethodHandles.lookup().findVirtual(Shape.class, "sides", methodType(int.class)),
            MethodHandles.lookup().findVirtual(Base.class, "size", methodType(int.class)),
            MethodHandles.lookup().findVirtual(Base.class, "sides", methodType(int.class)),
        };
        Object[] receivers = {new Base(), new Square(), null, new Broken()};
        Hot.run("selected", i -> call(handles[i % 3], receivers[i & 1]));
        attempt("another class", () -> call(handles[0], new Shape() {}));
        Hot.run("null or throwing", i -> call(handles[i % 3], receivers[i & 3]));
    }
}
