// options: -Xss256k
// counters: deopt/osr_compilations
import static support.Out.show;

/** One invocation that goes back and forth between interpreted and compiled code takes no more stack for it. */
public class JitCycles {
    static long total;

    static int leaf(int n) {
        return n & 3;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2_000_000; i++) {
            total += leaf(i);
        }
        show("total", total);
    }
}
