"""The Stands view: one airport's apron, its conflicts, the moves that mend them, and its vehicles."""
