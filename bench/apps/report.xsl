<?xml version="1.0" encoding="UTF-8"?>
<!-- Saxon builds a catalogue, serialises and parses it, then groups, sorts and looks up its books. -->
<xsl:stylesheet version="3.0" expand-text="yes" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:param name="scale" select="1"/>
  <xsl:mode name="revise" on-no-match="shallow-copy"/>
  <xsl:key name="by-id" match="book" use="@id"/>

  <xsl:template name="xsl:initial-template">
    <xsl:variable name="size" select="10000 * $scale"/>
    <xsl:variable name="draft">
      <catalogue>
        <xsl:for-each select="1 to $size">
          <book id="b{.}" sequel="b{. * 7919 mod $size + 1}" year="{1950 + . * 31 mod 70}">
            <title>volume {format-integer(. mod 3000 + 1, 'I')} of shelf {. mod 97}</title>
            <price>{(. * 37 mod 5000) div 100}</price>
          </book>
        </xsl:for-each>
      </catalogue>
    </xsl:variable>
    <xsl:variable name="revised">
      <xsl:apply-templates select="parse-xml(serialize($draft))" mode="revise"/>
    </xsl:variable>
    <xsl:for-each-group select="$revised//book" group-by="@year idiv 10">
      <xsl:sort select="current-grouping-key()"/>
      <xsl:variable name="titles" select="sort(current-group()/key('by-id', @sequel)/title/string())"/>
      <xsl:text>{current-grouping-key()}0s: {count(current-group())} books, </xsl:text>
      <xsl:text>{format-number(sum(current-group()/price), '#,##0.00')}, </xsl:text>
      <xsl:text>{count(distinct-values($titles ! tokenize(.)))} words, {$titles[last()]}&#10;</xsl:text>
    </xsl:for-each-group>
  </xsl:template>

  <xsl:template match="title/text()" mode="revise">{upper-case(replace(., 'shelf (\d+)', 'case $1'))}</xsl:template>
  <xsl:template match="book[@year > 2000]/price/text()" mode="revise">{round(. * 1.1, 2)}</xsl:template>
</xsl:stylesheet>
