/** Holds text that would do harm if a page took it for markup: </script><script>window.ran = 1</script> */
public class Markup {
    static String __proto__ = "<!--<script>";

    public static void main(String[] args) {
        String text = "</script><img src=x onerror='window.ran = 1'>";
        Thread.currentThread().setName(text);
        System.out.println(text.length());
    }
}
