// options: -Xmx16m
// skip: gc xcomp compile deopt warm
import static support.Out.show;

/** Together these classes' variables need more than the heap, and later ones take the memory of earlier ones. */
public class UnloadingChurn {
    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += Unloading.apply(Unloading.instance(Unloading.inOwnLoader(i)), i % 8 == 0 ? 5000 : 20);
        }
        show("churn", sum);
    }
}
