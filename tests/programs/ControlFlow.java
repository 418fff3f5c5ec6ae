import static support.Out.show;

import support.Digest;
import support.Edges;

/** Branches, both switch instructions, loops and recursion. */
public class ControlFlow {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    @SuppressWarnings("fallthrough")
    static int dense(int key) {
        int result = 0;
        switch (key) {
            case -2: result += 1;
            case -1: result += 2;
            case 0: result += 4; break;
            case 2: return 8;
            default: result += 16;
            case 3: result += 32;
        }
        return result;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -129 -> 2;
            case 0 -> 3;
            case 64, 65536 -> 4;
            case Integer.MAX_VALUE -> 5;
            default -> 6;
        };
    }

    /** Subtracting these tables' lower bounds from a key overflows. */
    static int extremes(int key) {
        int high = switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
        return high + switch (key) {
            case Integer.MIN_VALUE -> 10;
            case Integer.MIN_VALUE + 1 -> 20;
            case Integer.MIN_VALUE + 2 -> 30;
            default -> 0;
        };
    }

    static int onlyDefault(int key) {
        switch (key) {
            default: return key & 1;
        }
    }

    /** "Aa" and "BB" have the same hash code. */
    static int byString(String key) {
        return switch (key) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "" -> 3;
            default -> 4;
        };
    }

    static boolean isRed(Suit suit) {
        return switch (suit) {
            case DIAMONDS, HEARTS -> true;
            case CLUBS, SPADES -> false;
        };
    }

    static int labelled(int limit) {
        int count = 0;
        outer:
        for (int i = 0; ; i++) {
            int j = 0;
            do {
                if (i * j > limit) {
                    break outer;
                }
                if (j > i) {
                    continue outer;
                }
                count += i ^ j;
            } while (++j < 50);
        }
        return count;
    }

    /** The loop's variables exchange values, so their moves must happen in parallel. */
    static long rotate(int turns) {
        long a = 1;
        long b = 20;
        long c = 300;
        while (turns-- > 0) {
            long first = a;
            a = b;
            b = c;
            c = first;
        }
        return a + 2 * b + 3 * c;
    }

    static int ackermann(int m, int n) {
        return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
    }

    static int calls;

    static boolean counted(boolean value) {
        calls++;
        return value;
    }

    public static void main(String[] args) {
        for (int key : Edges.INTS) {
            show("switch", key, dense(key), sparse(key), extremes(key), onlyDefault(key));
        }
        Digest digest = new Digest();
        for (int i = 0; i < 20_000; i++) {
            int key = Edges.INTS[i % Edges.INTS.length];
            digest.add(dense(key) + 100 * sparse(key) + 1000 * extremes(key) + rotate(i & 7));
        }
        show("hot", digest);
        show("strings", byString("Aa"), byString("BB"), byString("C#"), byString(""));
        show("enums", isRed(Suit.CLUBS), isRed(Suit.HEARTS));
        show("labels", labelled(0), labelled(5000));
        show("recursion", ackermann(2, 40), ackermann(3, 4));
        show("short circuit", counted(false) && counted(true), counted(true) || counted(true), calls);
        Object one = new Object();
        Object none = args.length > 0 ? one : null;
        show("references", one == none, one != none, none == null, one != null);
    }
}
