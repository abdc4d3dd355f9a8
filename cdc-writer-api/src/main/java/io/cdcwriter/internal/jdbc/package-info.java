/** Reads a database over JDBC, and gives each value the form that Debezium's stream gives it. */
@NullMarked
package io.cdcwriter.internal.jdbc;

import org.jspecify.annotations.NullMarked;
