/** Gives a table new engine columns. */
@NullMarked
package io.cdcwriter.internal.audit.migrate;

import org.jspecify.annotations.NullMarked;
