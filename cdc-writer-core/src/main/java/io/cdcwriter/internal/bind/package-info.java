/**
 * Matches the source's fields with a table's columns, and alters the table where that is allowed.
 */
@NullMarked
package io.cdcwriter.internal.bind;

import org.jspecify.annotations.NullMarked;
