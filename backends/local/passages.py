"""The text on which a conversion is compared with its original."""

ENGLISH = (
    "The ferry to the island leaves at seven in the morning and comes back before dark. In winter "
    "the crossing is often cancelled, so the people who live there keep enough flour, oil and "
    "medicine for two weeks. The school has eleven pupils and one teacher, who also runs the post "
    "office. When the doctor comes, on the first Monday of each month, everybody brings a chair "
    "and waits outside the hall. Nobody on the island owns a car, because the only road is shorter "
    "than the walk from the harbour to the church.\n\n"
    "To make a budget, first write down what you earn each month after tax. Then list what you "
    "must pay: rent, food, electricity and travel. If you earn 2,400 and those costs come to "
    "1,900, then 500 is left. Put a part of it aside on the day that you are paid, and not at the "
    "end of the month. A program can do the sums for you:\n\ndef left_over(income, costs):\n"
    "    return income - sum(costs)\n\nCheck the result against your bank statement, since small "
    "payments are easy to forget."
)
CHINESE = (
    "\n\n我们家楼下有一间小小的早餐店，老板每天早上四点就起来和面、磨豆浆。附近的学生和上班的人都喜欢在那里"
    "吃饭，因为东西便宜，味道也好。去年冬天下了一场大雪，路上几乎没有人，我以为他不会开门了，没想到店里"
    "的灯还是亮着。他说，只要还有一个人要吃早饭，他就应该把火生起来。后来我搬到了别的城市，却常常想起那"
    "碗热豆浆。\n\n"
    "水在标准大气压下加热到一百摄氏度就会沸腾。在高山上，空气比较稀薄，气压也比较低，所以水不到一百度就"
    "开了，米饭因此不容易煮熟。解决这个问题的办法是使用高压锅：锅盖把水蒸气关在里面，锅里的压力升高，水"
    "的沸点也跟着升高。使用的时候要注意安全，先检查排气孔有没有堵住，等压力完全降下来以后，才可以打开锅"
    "盖。"
)
