"""What the explorer's views show, as plain data. Ids are text: JavaScript would round long ones."""
