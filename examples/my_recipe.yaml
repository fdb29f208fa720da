# lap train --dataset NAME --name mine --recipe examples/my_recipe.yaml
base: default
head: my_head:Gated
losses:
  my_head:smoothness: 0.1
