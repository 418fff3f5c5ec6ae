import java.util.Arrays;
import java.util.spi.ToolProvider;

/** javac compiles the same sources again and again in one process. Its arguments follow those of the loop. */
public class JavacLoop {
    public static void main(String[] args) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        Loop.measure(args, () -> {
            if (javac.run(System.err, System.err, Arrays.copyOfRange(args, 2, args.length)) != 0) {
                throw new AssertionError("the sources do not compile");
            }
        });
    }
}
