/** Changes a table as its source has changed: renames, new types, copies. */
@NullMarked
package io.cdcwriter.internal.edit;

import org.jspecify.annotations.NullMarked;
