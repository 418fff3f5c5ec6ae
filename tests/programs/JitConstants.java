// options: -XX:TieredStopAtLevel=0
import static support.Out.show;

import java.util.function.IntUnaryOperator;
import support.Asm;
import support.Hot;
import support.Loader;

/** Values that look constant and are not, and values that turn out constant only once a loop has been parsed. */
public class JitConstants {
    static class Node {
        final int value = Integer.parseInt("3");
    }

    static final Object TEXT = "not a node";

    static int valueOf(Object object) {
        return object instanceof Node node ? node.value : 1;
    }

    static int orOne(Node node) {
        return node != null ? node.value : 1;
    }

    /** The reads are invariant, but only their tests keep them from null and from a string. */
    static int sum(int count) {
        Node none = null;
        Object text = TEXT;
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (count > 100) {
                text = none = new Node();
            }
            sum += orOne(none) + valueOf(text);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Node node = new Node();
        Hot.run("loop", i -> sum(i & 7) + 100 * (orOne(i % 9 > 0 ? node : null) + valueOf(i % 9 > 0 ? node : TEXT)));
        show("rare", sum(101));
        Hot.run("mostly nodes", i -> {
            int total = sum(2);
            for (int j = 0; j < 20; j++) {
                total += orOne(node) + valueOf(node);
            }
            return total;
        });

        // An old class may assign its final class variable at any time. HotSpot's compilers miss that, so the option
        // above keeps it in its interpreter.
        Asm asm = Asm.newClass("Late", Asm.OBJECT, "java/util/function/IntUnaryOperator").old()
                .field(Asm.STATIC | Asm.FINAL, "last", "I")
                .method(Asm.PUBLIC, "applyAsInt(I)I", "getstatic Late.last:I iload_1 putstatic Late.last:I ireturn");
        IntUnaryOperator previous = (IntUnaryOperator) new Loader(asm).create("Late");
        Hot.run("assigned late", previous::applyAsInt);
    }
}
