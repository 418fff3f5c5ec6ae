// also: compile-gc
import static support.Out.show;

import java.io.IOException;

/** Exception tables, abrupt completion, {@code finally} and try-with-resources. */
public class Exceptions {
    static final StringBuilder LOG = new StringBuilder();

    static void raise(int kind) throws IOException {
        switch (kind) {
            case 1 -> throw new IllegalStateException();
            case 2 -> throw new NumberFormatException();
            case 3 -> throw new IOException();
            case 4 -> throw new AssertionError();
            case 5 -> throw null;
            default -> { }
        }
    }

    static String firstMatchingHandler(int kind) {
        try {
            try {
                raise(kind);
                return "none";
            } catch (IllegalArgumentException | IllegalStateException e) {
                return "inner";
            }
        } catch (NullPointerException e) {
            return "null";
        } catch (Exception e) {
            return "outer";
        } catch (Throwable e) {
            return "any";
        }
    }

    static int unwind(int depth) {
        try {
            return depth == 0 ? 1 / depth : 1 + unwind(depth - 1);
        } finally {
            LOG.append(depth);
        }
    }

    @SuppressWarnings("finally")
    static int finallyWins() {
        for (int i = 0; ; i++) {
            try {
                throw new IllegalStateException();
            } finally {
                if (i < 3) {
                    continue;
                }
                return i;
            }
        }
    }

    static long returnValueIsSaved() {
        long value = 1;
        try {
            return value;
        } finally {
            value++;
            LOG.append(value);
        }
    }

    /** A handler sees the locals as they were at the throw, and nothing of the operand stack. */
    static double localsAtThrow(int[] array, int divisor) {
        long stage = 1;
        double partial = 0.5;
        try {
            stage = 2;
            partial += 100L + 7.0 * array[0];
            stage = 3;
            partial += 100L + 7.0 * (10 / divisor);
            stage = 4;
        } catch (RuntimeException e) {
            return -stage - partial;
        }
        return stage + partial;
    }

    static class Resource implements AutoCloseable {
        final String name;

        Resource(String name) {
            this.name = name;
        }

        @Override
        public void close() {
            throw new IllegalStateException(name);
        }
    }

    static class Unfinished {
        Unfinished(int kind) throws IOException {
            raise(kind);
        }
    }

    public static void main(String[] args) {
        for (int kind = 0; kind <= 5; kind++) {
            show("handler", kind, firstMatchingHandler(kind));
        }
        try {
            unwind(9);
        } catch (ArithmeticException e) {
            show("unwound", LOG);
        }
        show("finally", finallyWins(), returnValueIsSaved(), LOG);
        int[][] arrays = {null, {}, {2}};
        double sum = 0;
        for (int i = 0; i < 600; i++) {
            sum += localsAtThrow(arrays[i % 3], i & 1) + firstMatchingHandler(i % 6).length();
        }
        show("locals", sum);
        try (Resource first = new Resource("first"); Resource second = new Resource("second")) {
            throw new IOException(first.name.concat(second.name));
        } catch (IOException e) {
            show("suppressed", e, e.getSuppressed());
        }
        try {
            try {
                show("unreached", 1L, new Unfinished(3));
            } catch (IOException e) {
                throw new IllegalStateException("from a handler", e);
            }
        } catch (IllegalStateException e) {
            show("chained", e, e.getCause());
        }
    }
}
