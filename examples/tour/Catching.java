/** An exception passes one handler by, pops a frame and is caught. Prints -1. */
public class Catching {
    static int divide(int a, int b) {
        try {
            return a / b;
        } catch (IllegalStateException wrongKind) {
            return 0;
        }
    }

    public static void main(String[] args) {
        int result;
        try {
            result = divide(1, 0);
        } catch (ArithmeticException e) {
            result = -1;
        }
        System.out.println(result);
    }
}
