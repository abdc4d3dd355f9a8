/** Quotes what goes into SQL, and reads the SQL that the server prints. */
@NullMarked
package io.cdcwriter.internal.sql;

import org.jspecify.annotations.NullMarked;
