import static support.Out.frames;
import static support.Out.show;

import java.lang.StackWalker.Option;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import support.Threads;

/** The frames that throwables, {@code StackWalker} and other threads see, and those hidden from them. */
public class StackTraces {
    static class Custom extends RuntimeException {
        private static final long serialVersionUID = 1;

        Custom(boolean writable) {
            super("custom", null, true, writable);
        }
    }

    static class Initialiser {
        static final Throwable TRACE = new Throwable();

        final Throwable trace = new Throwable();
    }

    static class Callee {
        static Class<?> caller() {
            return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
        }
    }

    static Throwable here() {
        return new Custom(true);
    }

    static <T> T below(int depth, Supplier<T> body) {
        return depth == 0 ? body.get() : below(depth - 1, body);
    }

    static Object walk() {
        return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).walk(stream -> stream
                .map(frame -> frame.getDeclaringClass().getName() + "." + frame.getMethodName() + frame.getDescriptor()
                        + "@" + frame.getByteCodeIndex() + ":" + frame.getLineNumber())
                .toList());
    }

    static volatile boolean released;

    static void linger() {
        while (!released) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Throwable {
        show("lambda", (Object) below(1, StackTraces::here).getStackTrace());
        show("initialisers", frames(Initialiser.TRACE), frames(new Initialiser().trace));
        show("not writable", new Custom(false).getStackTrace().length);
        show("refilled", frames(here().fillInStackTrace()));
        show("truncated", below(1100, StackTraces::here).getStackTrace().length);
        var handle = MethodHandles.lookup()
                .findStatic(StackTraces.class, "here", MethodType.methodType(Throwable.class));
        show("method handle", (Object) ((Throwable) handle.invoke()).getStackTrace());
        try {
            Integer.class.getMethod("parseInt", String.class).invoke(null, "x");
        } catch (InvocationTargetException e) {
            e.printStackTrace(System.out);
        }
        try {
            Object.class.getMethod("notify").invoke(args);
        } catch (InvocationTargetException e) {
            StackTraceElement top = e.getCause().getStackTrace()[0];
            show("native frame", top, top.isNativeMethod(), top.getLineNumber());
        }

        show("walker", below(1, StackTraces::walk));
        show("walker skips reflection", StackTraces.class.getDeclaredMethod("walk").invoke(null));
        long batched = below(300, () -> StackWalker.getInstance().walk(Stream::count));
        show("walker in batches", batched);
        long hidden = below(0, () -> StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES).walk(Stream::count));
        show("hidden frames", hidden, Callee.caller());
        show("own thread", Thread.currentThread().getStackTrace()[1]);

        Thread other = Threads.start("other", StackTraces::linger);
        Threads.await(other, Thread.State.WAITING);
        show("other thread", Stream.of(other.getStackTrace()).map(StackTraceElement::getMethodName).limit(3).toList());
        show("all threads", Thread.getAllStackTraces().get(other).length > 3);
        released = true;
        LockSupport.unpark(other);
        other.join();
        show("dead thread", other.getStackTrace().length);
    }
}
