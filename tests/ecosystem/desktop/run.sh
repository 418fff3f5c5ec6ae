# title: Swing paints a window under Xvfb, and ImageIO codes its picture in each format

xvfb-run --auto-servernum java Window.java
