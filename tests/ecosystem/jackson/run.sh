# title: Jackson 2.23 binds records and polymorphic types to JSON, YAML and CBOR, with generated accessors
# needs: com.fasterxml.jackson.core:jackson-databind:2.23.0 com.fasterxml.jackson.module:jackson-module-blackbird:2.23.0
# needs: com.fasterxml.jackson.dataformat:jackson-dataformat-yaml:2.23.0
# needs: com.fasterxml.jackson.dataformat:jackson-dataformat-cbor:2.23.0

java -cp "$JARS/*" Binding.java
