/** Reads the DDL statements in the schema change events of MySQL and MariaDB. */
@NullMarked
package io.cdcwriter.connect.internal.ddl;

import org.jspecify.annotations.NullMarked;
