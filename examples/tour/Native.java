import java.io.File;

/** Java calls C, which calls Java: a native frame between two others. Prints 42. Its argument is the library. */
public class Native {
    static native int callBack(String note);

    static int answer(int[] numbers) {
        return numbers.length * 14;
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        System.load(new File(args[0]).getAbsolutePath());
        System.out.println(callBack("from Java"));
    }
}
