/** Finds and explains the differences between a table and its source. */
@NullMarked
package io.cdcwriter.internal.audit.verify;

import org.jspecify.annotations.NullMarked;
