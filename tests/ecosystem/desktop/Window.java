import java.awt.*;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.io.File;
import java.util.Arrays;
import javax.imageio.ImageIO;
import javax.swing.*;

public class Window {
    static int digest(BufferedImage image) {
        return Arrays.hashCode(image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth()));
    }

    public static void main(String[] args) throws Exception {
        var image = new BufferedImage(300, 200, BufferedImage.TYPE_INT_RGB);
        SwingUtilities.invokeAndWait(() -> {
            var frame = new JFrame("Window");
            var label = new JLabel("waiting");
            var button = new JButton("Press");
            button.addActionListener(event -> label.setText("<html><i>pressed</i></html>"));
            frame.add(button, BorderLayout.NORTH);
            frame.add(new JTable(new Object[][] {{1, "one"}, {2, "two"}}, new Object[] {"a", "b"}));
            frame.add(label, BorderLayout.SOUTH);
            frame.getContentPane().setPreferredSize(new Dimension(image.getWidth(), image.getHeight()));
            frame.pack();
            frame.setVisible(true);
            button.doClick(0);
            frame.validate();
            frame.getContentPane().paint(image.createGraphics());
            System.out.println(frame.isShowing() + " " + label.getText());
            frame.dispose();
        });
        for (String format : new String[] {"png", "jpeg", "gif", "bmp", "tiff"}) {
            var file = new File("window." + format);
            System.out.println(ImageIO.write(image, format, file) + " " + file.length() + " " + digest(ImageIO.read(file)));
        }
        System.out.println(digest(new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null)));
    }
}
