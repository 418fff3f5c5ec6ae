import javax.tools.ToolProvider;

/** Runs javac on its arguments, beneath 5,000 frames and beside 5 million live objects. With none, it only loops. */
public class Scale {
    record Node(Node left, Node right) {}

    static Node tree;

    static Node grow(int size) {
        return size == 0 ? null : new Node(grow(size / 2), grow((size - 1) / 2));
    }

    static int descend(int frames, String[] args) {
        return frames == 0 ? ToolProvider.getSystemJavaCompiler().run(null, null, null, args) : descend(frames - 1, args);
    }

    public static void main(String[] args) {
        tree = grow(args.length == 0 ? 10_000 : 5_000_000);
        if (args.length > 0) {
            descend(5000, args);
        }
    }
}
