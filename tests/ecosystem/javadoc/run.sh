# title: javadoc documents Commons Collections
# needs: org.apache.commons:commons-collections4:4.4:sources

jar xf "$JARS"/*-sources.jar
javadoc -quiet -notimestamp -Xdoclint:none -encoding ISO-8859-1 -d html -sourcepath . \
  -subpackages org.apache.commons.collections4.map >&2
find html -name '*.html' | sort | xargs sha256sum
