<?xml version="1.0" encoding="UTF-8"?>
<!-- Saxon works on dates, maps, JSON and sibling axes, and writes XML. -->
<xsl:stylesheet version="3.0" expand-text="yes" exclude-result-prefixes="#all" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:map="http://www.w3.org/2005/xpath-functions/map" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output indent="yes"/>

  <xsl:template name="xsl:initial-template">
    <xsl:variable name="days">
      <xsl:for-each select="1 to 20000">
        <xsl:variable name="date" select="xs:date('1970-01-01') + . * xs:dayTimeDuration('P1D')"/>
        <day year="{year-from-date($date)}" rain="{. * 7919 mod 41}">{format-date($date, '[FNn] [D] [MNn]')}</day>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="rain" select="map:merge($days/day ! map {string(): xs:integer(@rain)})"/>
    <years names="{map:size(parse-json(serialize($rain, map {'method': 'json'})))}">
      <xsl:for-each-group select="$days/day" group-adjacent="string(@year)">
        <year number="{current-grouping-key()}" mean="{round(avg(current-group() ! $rain(string())), 2)}">
          <xsl:value-of select="count(current-group()[number(@rain) > number(following-sibling::day[1]/@rain)])"/>
          <xsl:copy-of select="current-group()[starts-with(., 'Friday 13 ')][1]"/>
        </year>
      </xsl:for-each-group>
    </years>
  </xsl:template>
</xsl:stylesheet>
