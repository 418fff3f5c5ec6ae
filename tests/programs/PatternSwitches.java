// jdk: 21
// options: --enable-preview
import static support.Out.attempt;
import static support.Out.show;

/** Switches on types, records and enums, which link through {@code SwitchBootstraps}. */
public class PatternSwitches {
    sealed interface Term {}
    record Number(int value) implements Term {}
    record Sum(Term left, Term right) implements Term {}
    enum Symbol implements Term { X, Y }

    record Faulty(int value) {
        @Override
        public int value() { throw new IllegalStateException(); }
    }

    static int evaluate(Term term) {
        return switch (term) {
            case Sum(Number(int zero), var right) when zero == 0 -> evaluate(right);
            case Sum(var left, var right) -> evaluate(left) + evaluate(right);
            case Number(int value) -> value;
            case Symbol.X -> 100;
            case Symbol.Y -> 1000;
        };
    }

    static String classify(Object value) {
        return switch (value) {
            case null -> "null";
            case Integer i when i > 9 -> "large";
            case Integer _, Long _ -> "integer";
            case CharSequence text -> "text of " + text.length();
            case int[] array -> "ints";
            case Faulty(int never) -> "unreached";
            default -> "other";
        };
    }

    public static void main(String[] args) {
        for (Object value : new Object[] {null, 10, 1, 2L, "abc", new int[0], 1.0, new Faulty(0)}) {
            attempt("classify", () -> classify(value));
        }
        Term term = new Sum(new Sum(new Number(0), Symbol.X), new Sum(Symbol.Y, new Number(7)));
        long total = 0;
        for (int i = 0; i < 3000; i++) {
            total += evaluate(term);
        }
        show("evaluate", total);
        attempt("null", () -> evaluate(null));
    }
}
