package support;

import java.util.Arrays;

/** Prints observations. It uses no {@code invokedynamic}, so a program depends only on what it tests. */
public final class Out {
    private Out() {}

    public interface Action {
        void run() throws Throwable;
    }

    public interface Expression {
        Object get() throws Throwable;
    }

    /** Prints a label and values on one line, spelling out arrays. */
    public static void show(String label, Object... values) {
        StringBuilder line = new StringBuilder(label).append(':');
        for (Object value : values) {
            String text = Arrays.deepToString(new Object[] {value});
            line.append(' ').append(text, 1, text.length() - 1);
        }
        System.out.println(line);
    }

    /** Prints the value of an expression, or the classes of what it throws. */
    public static void attempt(String label, Expression expression) {
        Object result;
        try {
            result = expression.get();
        } catch (Throwable thrown) {
            result = kind(thrown);
        }
        show(label, result);
    }

    /** Prints the classes of what an action throws. */
    public static void fails(String label, Action action) {
        try {
            action.run();
            show(label, "completed");
        } catch (Throwable thrown) {
            show(label, kind(thrown));
        }
    }

    /** Prints what an action throws, message included. */
    public static void explains(String label, Action action) {
        try {
            action.run();
            show(label, "completed");
        } catch (Throwable thrown) {
            show(label, thrown);
        }
    }

    /** The class names of a throwable and its causes. */
    public static String kind(Throwable thrown) {
        StringBuilder names = new StringBuilder(thrown.getClass().getName());
        for (Throwable cause = thrown.getCause(); cause != null; cause = cause.getCause()) {
            names.append(" < ").append(cause.getClass().getName());
        }
        return names.toString();
    }

    /** The method and line of each frame of a trace that lies outside the JDK and this package. */
    public static String frames(Throwable thrown) {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getModuleName() == null && !frame.getClassName().startsWith("support.")) {
                text.append(frame.getMethodName()).append(':').append(frame.getLineNumber()).append(' ');
            }
        }
        return text.toString().trim();
    }
}
